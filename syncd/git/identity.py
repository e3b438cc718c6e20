"""What a repository is called on every machine: `host/path`, else `commit:ID`, else `name:NAME`.

An identity never holds a scheme, user, password, token, port or local path.
"""

import re
from collections.abc import Callable, Iterable

from syncd import globs
from syncd.system.paths import isabs

COMMIT = "commit:"
NAME = "name:"

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(?:.*@(?=[^/]*[/:]))?(\[[^\]/]+\]|[^/:@]*)(?::[^/]*)?(/.*)?", re.S)
_SCP = re.compile(r"(?:.*@(?=[^/]*:))?(\[[^\]/]+\]|[^/:@]{2,}):(.+)", re.S)

# Hosts that serve one repository at different addresses for SSH and HTTPS.
_SAME_PLACE = (
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"^(dev\.azure\.com/.+)/_git/", r"\1/"),
    (r"^([^/]*(?:bitbucket|stash)[^/]*)/scm/([^/]+/[^/]+)$", r"\1/\2"),
)


def normalise(url: str) -> str | None:
    """The identity that a remote's address gives. None for a local path, or a helper's command."""
    address = re.sub(r"^[a-z0-9+.-]+::(?=[a-z]+://)", "", url.strip().lower())
    if match := _URL.fullmatch(address):
        host, path = ("" if match[1] == "file" else match[2]), match[3] or ""
    elif not re.match(r"[./~]|[\w+.-]+::|[\w+.-]+://", address) and (match := _SCP.fullmatch(address)):
        host, path = match[1], match[2]
    else:
        return None
    parts = [part for part in re.split(r"[?#]", path)[0].split("/") if part not in ("", ".", "~")]
    if not host or not parts:
        return None
    identity = "/".join([host.rstrip("."), *parts]).removesuffix(".git").rstrip("/")
    for pattern, replacement in _SAME_PLACE:
        if re.match(pattern, identity):  # `sub` alone parses its replacement, even with nothing to replace
            identity = re.sub(pattern, replacement, identity)
    return identity if identity.isprintable() else None


def as_identity(text: str) -> str:
    """What a person means by a remote's address, an identity, or a glob for either."""
    text = text.strip().lower()
    if text.startswith((COMMIT, NAME)):
        return text
    # In a glob, `?` stands for a character and starts no query.
    is_glob = "*" in text or not ("=" in text or "://" in text)
    guarded = text.replace("?", "\u00bf") if is_glob else text
    identity = (
        normalise(guarded) or normalise(f"ssh://{guarded}") or re.split(r"[@:]", guarded)[-1].strip("/")
    )
    return identity.replace("\u00bf", "?")


def excluded_by(patterns: Iterable[str], folders: list[str], identities: list[str]) -> str | None:
    """The first pattern that covers a repository: a glob for a folder at or above it, or for its identity."""
    for pattern in patterns:
        if isabs(pattern):
            from syncd.system import names  # slow to load, and every hook comes through here

            covers = globs.matcher((pattern.rstrip("/"),), below=True, ignore_case=names.HERE.ignores_case)
            found = any(map(covers, folders))
        else:
            found = any(map(_identity_matcher(pattern), map(_as_one_name, identities)))
        if found:
            return pattern
    return None


def _identity_matcher(pattern: str) -> Callable[[str], bool]:
    glob = as_identity(pattern)
    # An exclusion must cover no less than it did in 0.1.0, which took `[^` for plain text, and a `?` with no
    # `*` beside it for the start of a query.
    readings = {glob, glob.replace("[^", "[\\^"), glob if "*" in glob else glob.partition("?")[0]}
    spellings = (one for glob in sorted(readings) for one in (glob, f"{glob}/*", f"*/{glob}"))
    return globs.matcher(tuple(map(_as_one_name, spellings)))


def _as_one_name(identity: str) -> str:
    """Hides the slashes, so that wildcards cross them: `gitlab.com/*/app` covers subgroups too."""
    return identity.replace("/", "\0")


def unalias(url: str, shortcuts: dict[str, str], ssh_config: str) -> str:
    """Spells out a host that only this machine knows: git's `insteadOf`, or a `Host` of SSH's."""
    identity = normalise(url)
    if identity is None:
        return url
    host, _, path = identity.partition("/")
    # A real host's `insteadOf` points at a mirror, which the other machines may not use.
    if "." not in host and (prefixes := [prefix for prefix in shortcuts if url.startswith(prefix)]):
        prefix = max(prefixes, key=len)
        return unalias(shortcuts[prefix] + url.removeprefix(prefix), {}, ssh_config)
    real = None if url.lower().startswith("http") else _ssh_host(ssh_config, host)
    # An alias looks like `work` or `github.com-work`. A real name may just point at a gateway.
    is_alias = "." not in host or (
        real is not None and re.search(rf"{re.escape(real)}[-_.]|[-_.]{re.escape(real)}", host)
    )
    return f"ssh://{real}/{path}" if real and is_alias else url


def _ssh_host(config: str, alias: str) -> str | None:
    applies = False
    for line in config.lower().splitlines():
        keyword, *values = re.split(r"[\s=]+", line.strip().replace('"', ""))
        if keyword in ("host", "match"):
            applies = keyword == "host" and alias in values
        elif applies and keyword == "hostname" and values:
            # An address differs from one network to the next, where the alias may not.
            return values[0] if re.fullmatch(r"[\w.-]+\.[a-z]+", values[0]) else None
    return None
