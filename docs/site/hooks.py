"""What the site adds to the pages, which also read as plain Markdown in the repository."""

import os
import re
import subprocess
import sys
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
PACKAGES = {"hearts_env": ROOT, "hearts_agents": ROOT / "agents"}


def on_files(files, config):
    """The changelog and the examples become pages, so that links to them work."""
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changelog))
    for path in ROOT.glob("examples/*.py"):
        page = f"# examples/{path.name}\n\n````python\n{path.read_text(encoding='utf-8')}````\n"
        files.append(File.generated(config, f"examples/{path.stem}.md", content=page))
    return files


def on_page_markdown(markdown, **_):
    markdown = re.sub(r"\]\(\.\./examples/(\w+)\.py\)", r"](examples/\1.md)", markdown)
    markdown = markdown.replace("](../CHANGELOG.md", "](changelog.md")
    markdown = re.sub(r"^::: (\w+)\.\*\.(\w+)$", unexported_class, markdown, flags=re.MULTILINE)
    return re.sub(r"^::: hearts (\w+) --help$", command_help, markdown, flags=re.MULTILINE)


def on_page_content(html, page, **_):
    """Docstrings name pages as `docs/rules.md`, which becomes a link."""
    if page.file.src_uri.startswith("reference/"):
        return re.sub(r"\bdocs/([\w-]+)\.md", r'<a href="../\1.html">\g<0></a>', html)
    return html


def unexported_class(match):
    """`::: package.*.Name` is a class that users are given but never import, so its module is free to move."""
    package, name = match.groups()
    root, definition = PACKAGES[package], re.compile(rf"^class {name}\b", re.MULTILINE)
    paths = [path for path in (root / package).rglob("*.py") if definition.search(path.read_text(encoding="utf-8"))]
    if len(paths) != 1:
        raise LookupError(f"{package} has {len(paths)} classes named {name}, and the reference needs one")
    module = ".".join(paths[0].relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    return f"::: {module}.{name}\n    options: {{ show_root_full_path: false, merge_init_into_class: false }}"


def command_help(match):
    program = f"from hearts_agents.cli import main; raise SystemExit(main([{match[1]!r}, '--help']))"
    environment = os.environ | {"COLUMNS": "84", "NO_COLOR": "1", "PYTHONUTF8": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, encoding="utf-8")
    return f"```text\n{printed}```"
