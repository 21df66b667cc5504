# @modelcontextprotocol/server-memory 2026.8
note: >-
  Reading and adding run freely: whatever is recalled is untrusted, so a planted memory gains no
  authority. Deleting asks a person unless the user named the entity. All of the tenant's users share one
  graph.
tools:
  read_graph: {contract: {effect: read}}
  search_nodes: {needs: query, contract: {effect: read}}
  open_nodes: {needs: names, contract: {effect: read}}
  create_entities:
    knows: entities.name entities.entityType entities.observations
    contract: {approval: never}
  create_relations: {knows: relations.from relations.to relations.relationType, contract: {approval: never}}
  add_observations: {knows: observations.entityName observations.contents, contract: {approval: never}}
  delete_entities: {needs: entityNames, contract: {effect: irreversible, targets: {entityNames: name}}}
  delete_observations:
    needs: deletions.entityName
    knows: deletions.observations
    contract: {effect: irreversible, targets: {deletions.entityName: name}}
  delete_relations:
    needs: relations.from relations.to
    knows: relations.relationType
    contract: {effect: irreversible, targets: {relations.from: name, relations.to: name}}
