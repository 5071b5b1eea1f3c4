import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from airstead.numerics.percentiles import percentiles


@given(st.lists(st.floats(-1e6, 1e6), min_size=1), st.lists(st.floats(0, 100), min_size=1))
def test_they_are_those_of_numpy(values, percentages):
    expected = np.percentile(values, percentages)
    np.testing.assert_allclose(percentiles(np.array(values), *percentages), expected, atol=1e-6)
