import sys
from importlib.metadata import packages_distributions

# Asking for the module would find this folder. `make test-openenv` makes the environment that these tests need.
if "openenv" in packages_distributions().get("openenv", []):
    sys.modules.setdefault("gradio", None)  # The clients do without it, and it takes seconds to load.
else:
    collect_ignore = ["test_server.py"]
