"""Puts what shows that the controls work into one document, as JSON and as a page.

The *evidence* is what was run and read. Each part of it gets a *finding*. A *gap* is something that was not
run or could not be read, which is never taken for a pass.
"""

from tallygate.assurance.evidence.document import Evidence, as_json, html
from tallygate.assurance.evidence.findings import Finding

__all__ = ["Evidence", "Finding", "as_json", "html"]
