import copy
import subprocess
import sys

import pytest
import torch

from biasaudit.core.adam import Adam


@pytest.mark.parametrize("decay", [0.0, 0.1])
def test_the_steps_are_those_of_torchs_own_class(decay):
    torch.manual_seed(0)
    ours = torch.nn.Conv2d(3, 4, (1, 3)).to(memory_format=torch.channels_last)
    theirs, inputs = copy.deepcopy(ours), torch.randn(8, 3, 1, 9)
    adam, reference = (
        Adam(ours.parameters(), decay),
        torch.optim.AdamW(theirs.parameters(), weight_decay=decay),
    )
    for rate in (0.1, 0.05, 0.01):
        adam.descend(ours(inputs).square().mean(), rate)
        reference.param_groups[0]["lr"] = rate
        reference.zero_grad()
        theirs(inputs).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_step_does_not_import_torchs_compiler():
    code = (
        "import sys, torch; from biasaudit.core.adam import Adam; x = torch.ones(2, requires_grad=True); "
        "Adam([x]).descend(x.sum(), 0.1); assert x[0] < 1 and 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
