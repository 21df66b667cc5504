-- `tallygate database setup-roles` gives these their rights. If it had to make them, it would log their passwords.
\getenv app APP_PASSWORD
\getenv retention RETENTION_PASSWORD
CREATE ROLE tallygate_owner NOLOGIN;
CREATE ROLE tallygate_app LOGIN PASSWORD :'app';
CREATE ROLE tallygate_retention LOGIN PASSWORD :'retention';
