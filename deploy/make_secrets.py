"""Write random secrets for docker-compose.yml or Kubernetes. Any that the file already has are kept."""

import argparse
import re
import secrets
from pathlib import Path

NAMES = (
    "MAMMETRY_TOKEN",
    "MAMMETRY_S3_ACCESS_KEY",
    "MAMMETRY_S3_SECRET_KEY",
    "POSTGRES_PASSWORD",
    "REDIS_PASSWORD",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / ".env")
    file = parser.parse_args().file
    file.touch(mode=0o600)
    file.chmod(0o600)
    kept = file.read_text(encoding="utf-8-sig")
    missing = [
        name for name in NAMES if not re.search(rf"^\s*(export\s+)?{name}\s*=[ \t]*[^\s#]", kept, re.M)
    ]
    with file.open("a", encoding="utf-8") as stream:
        if kept and not kept.endswith("\n"):
            stream.write("\n")
        stream.writelines(f"{name}={secrets.token_hex(20)}\n" for name in missing)
    print(f"{file} has {len(missing)} new secrets. MAMMETRY_TOKEN there is the administrator's token.")


if __name__ == "__main__":
    main()
