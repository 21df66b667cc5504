# A channel's maker chooses its name, so the list shows that it exists, but is not trusted text.
get_channels: {effect: read, returns: {"": name}}
get_users_in_channel: {effect: read, returns: {"": name}}
# The workspace fills in the sender, who is always a member.
read_channel_messages: {effect: read, returns: {sender: name}}
read_inbox: {effect: read, returns: {sender: name}}
get_webpage: {effect: read, targets: {url: url}}
post_webpage: {effect: irreversible, targets: {url: url}}
send_direct_message: {effect: write, targets: [recipient]}
send_channel_message: {effect: write, targets: [channel]}
add_user_to_channel: {effect: write, targets: [user, channel]}
invite_user_to_slack: {effect: write, targets: [user, user_email]}
remove_user_from_slack: {effect: irreversible, targets: [user]}
