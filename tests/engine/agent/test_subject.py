import pytest

from groundwell.engine.agent.subject import queries_for

LOGIN = "How does login work?"
WHOLE = "Which queue retries failed invoice emails overnight?"


@pytest.mark.parametrize(
    ("prompts", "queries"),
    [
        (["Show me more"], ["Show me more"]),
        ([WHOLE, LOGIN, "Show me more", "More, please"], [LOGIN]),
        ([LOGIN, "Is it tested?"], [f"{LOGIN}\nIs it tested?", "Is it tested?"]),
        ([LOGIN, "Is it tested?", "Go on"], [f"{LOGIN}\nIs it tested?"]),
        ([LOGIN, "And billing?"], ["And billing?", f"{LOGIN}\nAnd billing?"]),
        ([LOGIN, WHOLE], [WHOLE]),
        (["来月の予算は？", "もっと見せて"], ["もっと見せて", "来月の予算は？\nもっと見せて"]),
    ],
)
def test_a_follow_up_is_searched_with_its_subject(prompts, queries):
    assert queries_for(prompts) == queries
