import pytest

from notgreen.engine.fixing.placeholders import Placeholders
from notgreen.model.fixes import Refused
from notgreen.text.redaction import Redactor, secrets_in

SECRET = "Zq8x7Lw2Nv5Rt1Yp9Kd3"


@pytest.mark.parametrize(
    "text",
    [
        f"Incorrect API key provided: sk-proj-{SECRET}",
        f"Authorization: Bearer {SECRET}",
        f'{{"apiKey": "{SECRET}"}}',
        f'{{\\"access_token\\":\\"{SECRET}\\"}}',
        f"OPENAI_API_KEY={SECRET} node app.js",
        f"llama-server --api-key {SECRET} --port 1",
        f"postgresql://memory:{SECRET}@nas/db",
        f"host=nas password={SECRET}",
        f"https://example.org/v1?key={SECRET}&x=1",
        f"https://api.telegram.org/bot123456789:AA{SECRET}{SECRET}/send",
        f"ghp_{SECRET}",
    ],
)
def test_what_is_shaped_like_a_secret_is_masked(text):
    assert SECRET not in Redactor().text(text)


@pytest.mark.parametrize(
    "text",
    [
        "agent:main:cron:5811951d-2fd5-42c0-9a8b-d585b7a3cfc7",
        "104,000 tokens: 79% of the window",
        "unexpected token: undefined",
        "disk-report-for-the-whole-cluster",
        "http://127.0.0.1:8080/v1",
        'apiKey: "${LANBOX_API_KEY}"',
        "max_tokens=131072",
        "naïve 👩‍💻 [bold]text[/]",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert Redactor().text(text) == text


def test_secrets_are_found_by_their_names_in_a_config():
    config = {
        "providers": [{"apiKey": "a", "baseUrl": "b", "maxTokens": "c"}],
        "headers": {"X-Custom": "d", "Content-Type": "e"},
        "CLAUDE_MEM_TV_TOKEN": "f",
    }
    assert secrets_in(config) == {"a", "d", "f"}


def test_a_dummy_key_does_not_blank_a_providers_name():
    assert Redactor(["ollama", "x"]).text("ollama/x") == "ollama/x"


def test_control_codes_never_pass():
    text = "a\x1b]52;c;aGk=\x07b\x1b[31mc\x9bd\x00e\u202ef\ud83dg\rh"
    assert Redactor().text(text) == "abc\ufffdd\ufffde\ufffdf\ufffdg\ufffdh"


def test_an_edited_text_gets_its_hidden_secrets_back():
    placeholders = Placeholders(Redactor([SECRET]))
    text = f"wifi is {SECRET}\n\tdrop me\r\nbell \x07 and [*1*]\npassword=swordfish9"
    covered = placeholders.cover(text)
    assert not {SECRET, "\x07", "password=swordfish9"} & set(covered.split())
    assert len(covered.splitlines()[0]) == len(text.splitlines()[0])
    assert placeholders.uncover(covered.replace("drop me", "")) == text.replace("drop me", "")


def test_a_damaged_token_is_refused_rather_than_saved():
    placeholders = Placeholders(Redactor([SECRET]))
    with pytest.raises(Refused, match="keep it whole"):
        placeholders.uncover(placeholders.cover(SECRET).replace("**", "*", 1))
