from tallygate.knowledge.tables import FULL_TEXT


def is_on_both_databases(name, *_):
    return not (name or "").startswith(FULL_TEXT)
