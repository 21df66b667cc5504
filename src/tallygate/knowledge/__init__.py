"""A tenant's documents: what may enter, who may read it, and how it is found.

A *document* is named by its *source*, and says who may read it. Each new content is a *version*, cut into
*passages*; at most one version is *published*, and only its passages are in the index. A *reader* is who a
search is for. A *snapshot* lists the versions that were published at one time.

Nothing is imported here, because the process that parses a file starts inside this package.
"""
