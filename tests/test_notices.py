import json
from pathlib import Path

import thinkpersona
from thinkpersona.library import models

PACKAGE = Path(thinkpersona.__file__).parent


def test_every_default_model_and_vendored_file_has_its_notice():
    configs = (
        json.loads(path.read_text()) for path in PACKAGE.glob("adapters/*/adapter_config.json")
    )
    names = {config["base_model_name_or_path"] for config in configs}
    names |= {m for m in (*models.LOCAL.values(), models.CAREFUL_MODEL) if not Path(m).is_dir()}
    names |= {path.name for path in PACKAGE.glob("app/web/vendor/*")}
    notices = (PACKAGE / "notices" / "README.md").read_text(encoding="utf-8")
    assert {name for name in names if f"{name}`" not in notices} == set()
