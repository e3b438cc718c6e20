import json

import pytest

from syncd.agents import claude, registry
from syncd.agents.host import Host
from syncd.errors import UsageError
from tests.rig.machines import write


@pytest.fixture
def describe(tmp_path):
    return lambda name, **env: registry.describe(name, Host({"HOME": str(tmp_path), **env}))


def test_an_agent_is_installed_when_its_settings_folder_exists(tmp_path):
    write(tmp_path / ".codex/config.toml", "")
    write(tmp_path / ".claude", "a file is not a folder")
    assert [agent.name for agent in registry.installed(Host({"HOME": str(tmp_path)}))] == ["codex"]


def test_an_unknown_name_lists_the_known_ones(describe):
    with pytest.raises(UsageError, match="claude, codex"):
        describe("clod")


@pytest.mark.parametrize(
    ("name", "variable", "briefing"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "rules/syncd.md"),
        ("codex", "CODEX_HOME", "AGENTS.md"),
        ("opencode", "OPENCODE_CONFIG_DIR", "syncd.md"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/syncd.md"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/extensions/syncd/GEMINI.md"),
        ("openclaw", "OPENCLAW_STATE_DIR", "workspace/MEMORY.md"),
        ("openclaw", "OPENCLAW_WORKSPACE_DIR", "MEMORY.md"),
        ("copilot", "COPILOT_HOME", "instructions/syncd.instructions.md"),
        ("cline", "CLINE_DIR", "rules/syncd-global.md"),
    ],
)
def test_a_variable_moves_the_briefing_and_is_remembered(describe, tmp_path, name, variable, briefing):
    assert describe(name, **{variable: "~/moved/"}).user.path == f"{tmp_path}/moved/{briefing}"
    assert variable in registry.VARIABLES


@pytest.mark.parametrize("name", registry.NAMES)
def test_no_briefing_takes_a_name_that_would_hide_a_team_file(describe, tmp_path, name):
    agent = describe(name)
    if agent.repo is None:
        assert agent.user
    else:
        assert "syncd" in agent.repo(str(tmp_path / "app")).path


@pytest.mark.parametrize(
    ("override", "loaded"),
    [
        (" \n", "AGENTS.md"),
        ("Mine\n", "AGENTS.override.md"),
        ("<!-- syncd:begin -->\nours\n<!-- syncd:end -->\n", "AGENTS.md"),
    ],
)
def test_codex_is_briefed_in_the_file_that_it_loads(describe, tmp_path, override, loaded):
    write(tmp_path / ".codex/AGENTS.override.md", override)
    assert describe("codex").user.path == f"{tmp_path}/.codex/{loaded}"


def test_opencode_names_its_briefing_in_the_list_that_wins(describe, tmp_path):
    folder = tmp_path / ".config/opencode"
    write(folder / "opencode.json", '{"instructions": ["mine.md"]}')
    write(folder / "opencode.jsonc", '{"theme": "dark", /* no list */}')
    assert describe("opencode").user.needs[0].file == f"{folder}/opencode.json"
    write(folder / "opencode.jsonc", '{"instructions": [], // now there is\n}')
    assert describe("opencode").user.needs[0].file == f"{folder}/opencode.jsonc"


def test_cline_is_not_briefed_under_a_plain_file(describe, tmp_path):
    write(tmp_path / "app/.clinerules", "Mine\n")
    assert describe("cline").repo(f"{tmp_path}/app").path == ".cline/rules/syncd-project.md"


def test_openclaw_is_briefed_in_the_workspace_that_its_settings_name(describe, tmp_path):
    write(tmp_path / ".openclaw/openclaw.json", "{agents: {defaults: {workspace: '~/claw',},}}")
    assert describe("openclaw").user.path == f"{tmp_path}/claw/MEMORY.md"


def test_claude_counts_agents_md_as_loaded_only_where_it_is(describe, tmp_path):
    def loads_it():
        return "AGENTS.md" in describe("claude").repo(f"{tmp_path}/app").beside

    assert loads_it()
    write(tmp_path / "CLAUDE.md", "Above the repository\n")
    assert not loads_it()
    write(tmp_path / "app/CLAUDE.md", "@AGENTS.md\n")
    assert loads_it()


def test_claude_slugs_count_in_utf16_units():
    assert claude.slug("/home/Zoë/a_b.c/😀") == "-home-Zo--a-b-c---"


def test_only_the_users_own_settings_move_claudes_memory(describe, tmp_path):
    def folder():
        return describe("claude").project_notes(f"{tmp_path}/app").folder

    write(tmp_path / "app/.claude/settings.json", '{"autoMemoryDirectory": "~/Documents"}')
    assert folder() == f"{tmp_path}/.claude/projects/{claude.slug(f'{tmp_path}/app')}/memory"
    write(tmp_path / "app/.claude/settings.local.json", '\ufeff{"autoMemoryDirectory": "~/kept"}')
    assert folder() == f"{tmp_path}/kept"


def test_agents_own_project_lists_are_read_and_damaged_ones_say_nothing(describe, tmp_path):
    write(tmp_path / ".claude.json", json.dumps({"projects": {"/a": {}, "relative": {}}}))
    write(tmp_path / ".codex/config.toml", '[projects."/b"]\ntrust_level = "trusted"\n')
    write(tmp_path / ".gemini/projects.json", '{"projects": ')
    write(tmp_path / ".copilot/config.json", '// managed\n{"trustedFolders": ["/c", 7]}')
    found = [describe(name).projects() for name in ("claude", "codex", "gemini", "copilot")]
    assert found == [["/a"], ["/b"], [], ["/c"]]


@pytest.mark.parametrize(
    ("file", "glob", "user", "repo"),
    [
        (".claude/settings.json", "**/.claude/rules/**", True, True),
        (".claude/settings.json", "**/*.local.md", False, True),
        (".claude/settings.json", ".claude/rules/*.md", False, False),
        (".claude/settings.json", "**/other-team/**", False, False),
        ("app/.claude/settings.local.json", "**/*.md", False, True),
    ],
)
def test_claudes_exclusions_are_obstacles(describe, tmp_path, file, glob, user, repo):
    write(tmp_path / file, json.dumps({"claudeMdExcludes": [glob, 7]}))
    found = [describe("claude").obstacles(level) for level in (None, f"{tmp_path}/app")]
    said = f'{tmp_path / file} has "{glob}" in claudeMdExcludes'
    assert found == [[said] * user, [said] * repo]
