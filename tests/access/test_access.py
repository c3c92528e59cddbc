import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from mammetry import InvalidRequest
from mammetry_api.cli import main
from mammetry_workers.access import NotSignedIn, Role, Throttled, audit, first_token, sessions, tokens, users
from mammetry_workers.access import tables as access
from mammetry_workers.database import now
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings

PASSWORD = "a long enough phrase"
HERE, THERE = "127.0.0.1", "127.0.0.2"


def age(service, table, column):
    with service.database.write() as tx:
        tx.execute(sa.update(table).values({column: now(-3600)}))


def test_a_token_works_until_it_is_revoked_or_expires(any_service):
    secret = tokens.create(any_service, "Van 1", Role.SUBMIT, by="test")
    assert tokens.authenticate(any_service, secret).to_dict() == {"name": "token:van 1", "role": "submit"}
    with pytest.raises(InvalidRequest, match="already named"):
        tokens.create(any_service, "VAN 1", Role.READ, by="test")
    session = sessions.begin_with_token(any_service, secret, HERE)
    assert sessions.holder(any_service, session).role == Role.SUBMIT

    tokens.revoke(any_service, "van 1", by="test")
    assert sessions.holder(any_service, session) is None
    second = tokens.create(any_service, "van 1", Role.READ, by="test", days=1)
    assert tokens.authenticate(any_service, second).role == Role.READ
    age(any_service, access.tokens, "expires_at")
    for dead in (secret, second, "", "mmt_" + "0" * 64):
        with pytest.raises(NotSignedIn):
            tokens.authenticate(any_service, dead)
    assert [token.state for token in tokens.listing(any_service)] == ["revoked", "expired"]


def test_a_session_follows_its_user(any_service):
    users.add(any_service, "Physics", PASSWORD, Role.READ, by="test")
    key = sessions.begin(any_service, " PHYSICS ", PASSWORD, HERE)
    users.set_role(any_service, "physics", Role.PHYSICIST, by="test")
    assert sessions.holder(any_service, key).role == Role.PHYSICIST

    users.set_password(any_service, "physics", PASSWORD + "!", by="test")
    assert sessions.holder(any_service, key) is None
    with pytest.raises(NotSignedIn):
        sessions.begin(any_service, "physics", PASSWORD, HERE)

    key = sessions.begin(any_service, "physics", PASSWORD + "!", HERE)
    users.remove(any_service, "physics", by="test")
    users.add(any_service, "physics", PASSWORD, Role.ADMIN, by="test")
    assert sessions.holder(any_service, key) is None

    key = sessions.begin(any_service, "physics", PASSWORD, HERE)
    age(any_service, access.sessions, "expires_at")
    assert sessions.holder(any_service, key) is None


def test_guessing_is_throttled_without_locking_out_other_addresses(any_service):
    users.add(any_service, "physics", PASSWORD, Role.READ, by="test")
    for _ in range(5):
        with pytest.raises(NotSignedIn):
            sessions.begin(any_service, "physics", "wrong", THERE)
    assert sessions.begin(any_service, "physics", PASSWORD, HERE)
    with pytest.raises(Throttled):
        sessions.begin(any_service, "Physics", PASSWORD, THERE)
    age(any_service, access.sign_in_attempts, "at")
    assert sessions.begin(any_service, "physics", PASSWORD, THERE)
    assert len(audit.page(any_service, action="session.refuse", subject="physics").items) == 5


def test_no_secret_reaches_the_disk(service):
    users.add(service, "physics", PASSWORD, Role.READ, by="test")
    with pytest.raises(NotSignedIn):
        sessions.begin(service, PASSWORD, "typed in the wrong box", HERE)
    made = [
        tokens.create(service, "van", Role.READ, by="test"),
        sessions.begin(service, "physics", PASSWORD, HERE),
    ]
    stored = b"".join(file.read_bytes() for file in service.settings.data.rglob("*") if file.is_file())
    assert b"physics" in stored
    assert not [secret for secret in (PASSWORD, *made) if secret.encode() in stored]


def test_the_first_token_is_made_only_when_there_is_no_administrator(service, tmp_path):
    assert tokens.authenticate(service, first_token(service)).role == Role.ADMIN
    assert first_token(service) is None
    users.add(service, "it", PASSWORD, Role.ADMIN, by="test")
    tokens.revoke(service, "first", by="test")
    assert first_token(service) is None
    with Service.open(Settings(data=tmp_path / "other", token="from the environment")) as other:
        assert first_token(other) is None
        assert tokens.authenticate(other, "from the environment").role == Role.ADMIN


def test_a_blank_configured_token_lets_nobody_in(tmp_path):
    with Service.open(Settings(data=tmp_path, token=" ")) as service, pytest.raises(NotSignedIn):
        tokens.authenticate(service, " ")


@pytest.mark.parametrize("name", ["", "token:van", "a\nb", "x" * 65, "<b>"])
def test_a_name_cannot_pass_for_a_token_or_markup(service, name):
    with pytest.raises(InvalidRequest, match="A name"):
        users.add(service, name, PASSWORD, Role.READ, by="test")


def test_the_commands_manage_users_and_tokens(service):
    def run(*words, status=0, typed=None):
        done = CliRunner().invoke(main, [*words, "--data", str(service.settings.data)], input=typed)
        assert done.exit_code == status, done.output
        return done

    assert "12 to" in run("user", "add", "physics", "--role", "read", typed="short\n", status=2).stderr
    run("user", "add", "physics", "--role", "read", typed=PASSWORD + "\r\n")
    run("user", "add", "physics", "--role", "read", typed=PASSWORD, status=2)
    run("user", "role", "physics", "physicist")
    assert sessions.holder(service, sessions.begin(service, "physics", PASSWORD, HERE)).role == Role.PHYSICIST
    assert "physicist" in run("user", "list").stdout
    run("user", "password", "physics", typed="another long phrase")
    run("user", "remove", "physics")
    run("user", "remove", "physics", status=2)

    secret = run("token", "create", "van", "--role", "submit").stdout.strip()
    assert tokens.authenticate(service, secret).role == Role.SUBMIT
    run("token", "revoke", "van")
    listed = run("token", "list").stdout
    assert "revoked" in listed
    assert secret not in listed

    done = [entry.action for entry in audit.page(service).items if entry.actor.startswith("shell:")]
    assert done[::-1] == [
        "user.add", "user.set_role", "user.set_password", "user.remove", "token.create", "token.revoke",
    ]  # fmt: skip
