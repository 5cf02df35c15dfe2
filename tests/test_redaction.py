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
        f"mysqldump -uroot -p{SECRET} db > /tmp/x",
        f"/usr/bin/mariadb-dump -u root -p'two {SECRET}' db",
        f"/opt/curl -u me:{SECRET} http://nas/",
        f"curl -fsSu 'me:{SECRET}' http://nas/",
        f"curl -s http://nas/ --user me:{SECRET}",
        f"sshpass -p {SECRET} ssh -p 22 nas",
        f"redis-cli -h nas -a {SECRET} save",
        f"smbclient //nas/a -U me%{SECRET}",
        f"openssl enc -aes256 -pass pass:{SECRET}",
        f"MYSQL_PWD={SECRET} mysql",
        f"BORG_PASSPHRASE='a long {SECRET}' borg create",
        f"AWS_SECRET_ACCESS_KEY={SECRET} aws s3 sync",
        f"SIGNING_KEY={SECRET} run",
        f"PGPASSWORD=a,b&{SECRET} pg_dump",
        f"mount -t cifs -o user=me,pass={SECRET},ro //nas/a /mnt",
        f"backup --key {SECRET}",
        f"wget --http-password={SECRET} http://nas/",
        f"curl -H 'X-Api-Key: {SECRET}' http://nas/",
        f"curl -H 'Authorization: Token {SECRET}' http://nas/",
        f"Authorization: {SECRET}",
        f"Cookie: theme=dark; sid={SECRET}",
        f"Incorrect API key provided: {SECRET}. You can find it",
        f"The token `{SECRET}` was rejected",
        f"redis://:p@{SECRET}@nas:6379/0",
        f"git pull https://{SECRET}@example.org/me/notes",
        f"https://example.org/file?se=1&sig={SECRET}",
        f"https://hooks.slack.com/services/T01/B02/{SECRET}",
        f"https://discord.com/api/webhooks/1234567/{SECRET}",
        f"curl https://hc-ping.com/{SECRET}/backup",
        f"curl https://hc.example.org/ping/5811951d-2fd5-42c0-9a8b-{SECRET}",
        f"curl http://nas:3001/api/push/{SECRET}?status=up",
        f"curl -d done https://ntfy.sh/{SECRET}",
        f"apprise -b hi pover://me@{SECRET}",
        f'api_key = "{SECRET}"',
        f'{{"password" : "{SECRET}"}}',
        f"password = {SECRET}",
        f"password:   {SECRET}",
        f"<password>{SECRET}</password>",
        f"login failed with password '{SECRET}'",
        f"[('x-api-key', '{SECRET}')]",
        f"Endpoint=x;AccountKey={SECRET}==;",
        f"PASS={SECRET} run",
        f"DB_PW={SECRET} run",
        f"REDISCLI_AUTH={SECRET} redis-cli save",
        f"curl -d pass={SECRET} http://nas/",
        f"curl -H 'Shop-Subscription-Key: {SECRET}' http://nas/",
        f"curl -b sid={SECRET} http://nas/",
        f"curl -u {SECRET}: http://nas/",
        f"curl https://example.org/trigger/x/{SECRET}",
        f"curl https://example.org/weather?appid={SECRET}{SECRET}",
        f"postgresql://me:a/{SECRET}@nas/db",
        f"sqlcmd -U sa -P {SECRET}",
        f"sqlplus -s me/{SECRET}@db",
        f"influx -password {SECRET}",
        f"echo '{SECRET}' | sudo -S reboot",
        f"echo {SECRET} | docker login -u me --password-stdin",
        f"ntfy publish -u me:{SECRET} topic",
    ],
)
def test_what_is_shaped_like_a_secret_is_masked(text):
    masked = Redactor().text(text)
    assert SECRET not in masked and Redactor().text(masked) == masked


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
        "mkdir -p /var/backups && ssh -p 2222 nas",
        "mysqldump -u root -p db && cp -pr a b",
        "docker run -u 1000:1000 -p 8080:80 app",
        'curl -u "me:$PASSWORD" http://nas/ | sort -u',
        "Access denied for user 'root'@'localhost' (using password: YES)",
        "the --password option is required",
        "backup --key /etc/ssl/private/site.key --password-file ~/.secret",
        "openclaw agent --session-key agent:main:main",
        "PWD=/home/sam/notes bypass=always",
        "the bearer of bad news; Bearer token is missing",
        "hf_hub_download_with_retries failed in sk-learn-pipeline-runner",
        "http://nas:8080/hooks/agent and /home/sam/.claude/hooks/session-start-v2.sh",
        "https://example.org/users/@sam git@example.org:me/notes",
        "xai-grok-4-fast-reasoning answered",
        "PASS: test_12 PASS=120 pass=always key=jira-sync-2 auth=none",
        "sessionKey=5811951d-2fd5-42c0-9a8b-d585b7a3cfc7",
        "unexpected token: SyntaxError; password = None",
        "https://example.org/me/notes/commit/a81f7c6d585b7a3cfc75811951d2fd542c09a8b0",
        "https://example.org/Qwen/Qwen3-Coder-30B-A3B-Instruct-GGUF?download=true",
        "http://nas:8080/users/@sam http://[::1]:80/@sam",
        "curl -H 'Accept: application/json' -H \"X-Key: $KEY\" -b cookies.txt http://nas/",
        "echo finished | mail -s backup sam",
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


def test_secrets_are_found_inside_other_settings():
    config = {
        "DATABASE_URL": "postgresql://me:p%40ss-w0rd@nas/db",
        "server": {"args": ["--api-key", "in-a-list-1"]},
        "SSL_KEY": "/etc/ssl/site.key",
        "db": {"POSTGRES_USER": "memory", "POSTGRES_PASSWORD": "memory"},
    }
    assert secrets_in(config) == {"p%40ss-w0rd", "p@ss-w0rd", "in-a-list-1"}


def test_a_known_secret_is_masked_however_it_is_escaped_and_never_inside_a_word():
    redactor = Redactor(['a/b"c 123', "garden"])
    text = 'a%2Fb%22c%20123 a/b\\"c 123 garden gardener'
    assert redactor.text(text) == "[redacted] [redacted] [redacted] gardener"


def test_a_secret_inside_another_is_given_back_whole_to_the_editor():
    placeholders = Placeholders(Redactor([SECRET]))
    text = f"password=before{SECRET}after"
    assert placeholders.uncover(placeholders.cover(text)) == text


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
