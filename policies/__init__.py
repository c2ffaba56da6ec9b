import sys
from types import ModuleType

# `cel` imports its own interactive shell, which is never used here and would cost every process 11 MB.
sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
