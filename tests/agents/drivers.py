"""How to run each real coding agent against the scripted model, and call its tools."""

import json
import shutil
import sys
from pathlib import Path

from tests.agents.model import Use

PACKAGES = Path(sys.prefix) / "agents/node_modules"


class ClaudeCode:
    name = "claude-code"
    title = "Claude Code"
    waits_at_the_stop = True

    def configure(self, machine, url):
        machine.environment |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def command(self, prompt):
        program = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"))
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__hark"]
        return [program, "-p", prompt, *permissions]

    def write(self, path, line="zqcontent"):
        return Use("Write", {"file_path": str(path), "content": f"{line}\n"})

    def read(self, path):
        return Use("Read", {"file_path": str(path)})

    def shell(self, command):
        return Use("Bash", {"command": command})

    def hark(self, tool, **arguments):
        return Use(f"mcp__hark__{tool}", arguments)

    def subagent(self, task):
        return Use("Agent", {"description": "An errand", "prompt": task})


class Codex:
    name = "codex"
    title = "Codex"
    waits_at_the_stop = True

    def configure(self, machine, url):
        machine.environment["MADE_UP_KEY"] = "made-up"
        machine.write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeatures = {plugins = false, apps = false}\n\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\n'
            'env_key = "MADE_UP_KEY"\nwire_api = "responses"\n',
        )

    def command(self, prompt):
        # A person trusts hooks in an interactive session, which a test has not got.
        options = ["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
        return [shutil.which("node"), PACKAGES / ".bin/codex", "exec", *options, prompt]

    def write(self, path, line="zqcontent"):
        return Use(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n"
        )

    def read(self, path):
        return self.shell(f"cat '{path}'")

    def shell(self, command):
        return Use("exec_command", {"cmd": command})

    def hark(self, tool, **arguments):
        return Use(tool, arguments, "mcp__hark")

    def subagent(self, task):
        return Use("spawn_agent", {"message": task}, "multi_agent_v1")


class Gemini:
    name = "gemini"
    title = "Gemini CLI"
    waits_at_the_stop = True

    def configure(self, machine, url):
        machine.environment |= {
            "GEMINI_API_KEY": "made-up",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        machine.write(".gemini/settings.json", json.dumps(settings))

    def command(self, prompt):
        options = ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", prompt]
        return [shutil.which("node"), PACKAGES / ".bin/gemini", *options]

    def write(self, path, line="zqcontent"):
        return Use("write_file", {"file_path": str(path), "content": f"{line}\n"})

    def read(self, path):
        return Use("read_file", {"file_path": str(path)})

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def hark(self, tool, **arguments):
        return Use(f"mcp_hark_{tool}", arguments)


class OpenCode:
    name = "opencode"
    title = "OpenCode"
    waits_at_the_stop = False  # `opencode run` exits as soon as the model is done

    def configure(self, machine, url):
        switches = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        machine.environment |= {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        machine.environment["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "made-up"},
            "models": {"model": {}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        machine.write(".config/opencode/opencode.json", json.dumps(settings))

    def command(self, prompt):
        return [
            min(PACKAGES.glob("opencode-linux-*/bin/opencode"), key=lambda p: len(str(p))),
            "run",
            prompt,
        ]

    def write(self, path, line="zqcontent"):
        return Use("write", {"filePath": str(path), "content": f"{line}\n"})

    def read(self, path):
        return Use("read", {"filePath": str(path)})

    def shell(self, command):
        return Use("bash", {"command": command, "description": "Run it"})

    def hark(self, tool, **arguments):
        return Use(f"hark_{tool}", arguments)


DRIVERS = [ClaudeCode(), Codex(), Gemini(), OpenCode()]
