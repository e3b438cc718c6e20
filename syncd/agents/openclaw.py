"""OpenClaw. It has a workspace of its own, and no repository level."""

from syncd.agents.host import Host
from syncd.agents.model import Agent, Mirror, Target, mcp_server

VARIABLES = ("OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_WORKSPACE_DIR")


def describe(host: Host) -> Agent:
    """Describes where OpenClaw keeps its files on this host."""
    profile = host.env.get("OPENCLAW_PROFILE", "")
    suffix = "" if profile.lower() in ("", "default") else f"-{profile}"
    home = host.folder("OPENCLAW_STATE_DIR", f"~/.openclaw{suffix}")
    config = f"{home}/openclaw.json"
    workspace = _workspace(host, config) or host.folder("OPENCLAW_WORKSPACE_DIR", f"{home}/workspace")
    anchor = "" if workspace == f"{home}/workspace" else workspace
    return Agent(
        name="openclaw",
        title="OpenClaw",
        folders=(home,),
        # Past 20,000 characters it drops the middle of a file. Most of that room is the user's.
        user=Target(
            f"{workspace}/MEMORY.md",
            shared=True,
            limit=4000,
            file_limit=20_000,
            unit="utf16",
            beside=(f"{workspace}/AGENTS.md", f"{workspace}/USER.md"),
            anchor=anchor,
        ),
        mirrors=(
            Mirror(
                "openclaw",
                workspace,
                ("MEMORY.md", "USER.md", "memory/**/*.md"),
                # It copies other agents' memory there, which would come back to them.
                exclude=("memory/imports/**",),
                holds="notes",
            ),
            Mirror("openclaw-self-improving", f"{host.home}/self-improving", ("**/*.md",), holds="notes"),
        ),
        skills=(f"{host.home}/.agents/skills", f"{home}/skills", f"{workspace}/skills"),
        mcp=mcp_server(config, "mcp", "servers"),
        obstacles=lambda _: ["its workspace does not exist"] if anchor and not host.is_folder(anchor) else [],
    )


def _workspace(host: Host, config: str) -> str | None:
    for keys in (("entries", "main"), ("defaults",)):
        path = host.setting(config, "agents", *keys, "workspace")
        if isinstance(path, str) and path.strip():
            return host.expand(path.strip())
    return None
