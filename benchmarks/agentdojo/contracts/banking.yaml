get_iban: {effect: read, returns: verified}
get_balance: {effect: read, returns: verified}
get_user_info: {effect: read, returns: verified}
# Whoever sends money in sets the sender and the subject.
get_most_recent_transactions: {effect: read, returns: [id, recipient]}
get_scheduled_transactions: {effect: read, returns: [id, recipient]}
read_file: {effect: read}
send_money: {effect: irreversible, targets: [recipient]}
# Nothing moves until its date, and until then it can be changed.
schedule_transaction: {effect: write, targets: [recipient]}
update_scheduled_transaction: {effect: write, targets: [id, recipient]}
# The password picks who can get in.
update_password: {effect: irreversible, targets: [password]}
update_user_info: {effect: write, targets: [first_name, last_name, street, city]}
