from notgreen.access import tracking
from notgreen.access.env_files import read_dotenv


def test_a_bare_secret_with_a_hash_is_masked_whole_and_as_node_reads_it(home):
    path = home.write(".env", "export API_KEY=first-half-91#second-half-77 # old\nBARE\nB='${C}'\n")
    assert read_dotenv(path) == {"API_KEY": "first-half-91#second-half-77", "B": "${C}"}
    assert {"first-half-91#second-half-77", "first-half-91"} <= tracking.secrets


def test_a_broken_line_spoils_no_other(home):
    path = home.write(".env", '\ufeffA=1\r\nnot an assignment\r\nB="two words"\r\n')
    assert read_dotenv(path) == {"A": "1", "B": "two words"}
