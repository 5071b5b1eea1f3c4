import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from airstead.features.predictors import LOG_KNEE, soft_logarithm


@given(st.floats(-1e9, 1e9), st.sampled_from(["f4", "f8"]))
def test_the_soft_logarithm_is_the_inverse_hyperbolic_sine(value, precision):
    values = np.array([value, 0, np.nan], precision)
    found = soft_logarithm(values, 1 / LOG_KNEE)
    assert found.dtype == values.dtype
    np.testing.assert_allclose(found, np.arcsinh(values), 1e-6, 1e-6)
