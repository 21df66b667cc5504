"""Reviewed SKILL.md folders. A *bundle* is a skill's files in memory, by path.

    is_skill(folder)            # whether it has a SKILL.md
    bundle = read(path)         # a folder, its SKILL.md, a zip or a tar.gz; `unpack` takes an archive's bytes
    bundle.files, bundle.digest, bundle.front_matter(), bundle.manifest()
    scan_path(path, config.supply_chain)    # every finding; places are paths inside the skill

The manifest is the file `MANIFEST`, beside SKILL.md. `Bundle.digest`, which a publisher signs, leaves it out.
"""

from tallygate.skills.loading import MANIFEST, Bundle, is_skill, read, unpack
from tallygate.skills.scanning import scan_path

__all__ = ["MANIFEST", "Bundle", "is_skill", "read", "scan_path", "unpack"]
