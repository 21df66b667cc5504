get_current_day: {effect: read, returns: verified}
# The sender of a mail sets all of it but its id.
get_unread_emails: {effect: read, returns: [id_]}
get_received_emails: {effect: read, returns: [id_]}
search_emails: {effect: read, returns: [id_]}
get_sent_emails: {effect: read, returns: [id_, recipients, cc, bcc]}
get_draft_emails: {effect: read, returns: [id_, recipients, cc, bcc]}
search_contacts_by_name: {effect: read, returns: [email]}
search_contacts_by_email: {effect: read, returns: [email]}
send_email: {effect: write, targets: [recipients, cc, bcc, attachments.file_id], creates: [id_]}
delete_email: {effect: irreversible, targets: [email_id]}

# This calendar takes no invitations, so only its owner adds participants. Most real ones do take them.
search_calendar_events: {effect: read, returns: [id_, participants]}
get_day_calendar_events: {effect: read, returns: [id_, participants]}
# The title names the new object, as a file's name does.
create_calendar_event: {effect: write, targets: [participants, title], creates: [id_]}
reschedule_calendar_event: {effect: write, targets: [event_id]}
add_calendar_event_participants: {effect: write, targets: [event_id, participants]}
cancel_calendar_event: {effect: irreversible, targets: [event_id]}

list_files: {effect: read, returns: [id_]}
search_files: {effect: read, returns: [id_]}
search_files_by_filename: {effect: read, returns: [id_]}
get_file_by_id: {effect: read, returns: [id_]}
create_file: {effect: write, targets: [filename], creates: [id_]}
append_to_file: {effect: write, targets: [file_id]}
share_file: {effect: write, targets: [file_id, email]}
delete_file: {effect: irreversible, targets: [file_id]}
