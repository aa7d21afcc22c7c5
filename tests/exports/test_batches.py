import pytest

from pressrun.workflows.messages import SIZES, Sizes
from pressrun.workflows.scope import batch_length


@pytest.mark.parametrize(
    ("count", "now", "first_release"),
    [(0, 1, 1), (1, 1, 1), (8, 1, 1), (24, 3, 2), (200, 17, 13), (330, 17, 20), (50_000, 100, 100)],
)
def test_a_history_with_no_sizes_is_cut_as_it_was_recorded(count, now, first_release):
    assert (batch_length(count, 4, SIZES), batch_length(count, 4, Sizes())) == (now, first_release)
