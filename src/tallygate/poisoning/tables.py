from tallygate.store.documents import document_table

#: In each, one record for each of a tenant's stores.
additions = document_table("poisoning_additions")
hits = document_table("poisoning_hits")
