from factorgm_fan import cauchy, fan

import factorgm_matching as fm


def test_the_fan_is_valid_and_fixes_a_pattern():
    report = fm.validate_topology(fan, similarity=cauchy)
    assert report.ok, report
    assert report.facts["width"] == "3"
    assert report.facts["its distances fix a pattern in 2D"].startswith("yes")
