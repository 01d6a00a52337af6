import gc
import subprocess
import sys

import pytest

from biasaudit.core.garbage import RARELY, collecting_rarely


@pytest.mark.parametrize(("usual", "inside"), [(700, RARELY), (0, 0), (10**6, 10**6)])
def test_the_programs_own_threshold_holds_again_after_a_call_that_fails(usual, inside):
    before = gc.get_threshold()
    gc.set_threshold(usual, 11, 12)
    try:
        own = gc.get_threshold()
        with pytest.raises(KeyError), collecting_rarely(), collecting_rarely():
            assert gc.get_threshold()[0] == inside
            raise KeyError
        assert gc.get_threshold() == own
    finally:
        gc.set_threshold(*before)


@pytest.mark.parametrize("triton", [False, True])
def test_the_last_search_is_skipped_unless_triton_is_loaded(triton):
    script = f"""
import atexit, gc, sys
from biasaudit.core.garbage import collect_rarely
start = gc.get_freeze_count()
atexit.register(lambda: print(gc.get_freeze_count() > start))
collect_rarely()
if {triton}:
    sys.modules["triton"] = sys
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == str(not triton)
