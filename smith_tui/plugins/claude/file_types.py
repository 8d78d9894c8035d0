"""The names that `Grep` takes for kinds of file, as ripgrep's --type does."""

from smith_tui.api import ToolError

_SUFFIXES = {
    "c": "c h H",
    "clojure": "clj cljc cljs cljx",
    "cpp": "cpp cc cxx C hpp hh hxx h H inl",
    "cs csharp": "cs",
    "css": "css scss",
    "csv": "csv",
    "dart": "dart",
    "elixir": "ex exs eex heex leex",
    "erlang": "erl hrl",
    "go": "go",
    "graphql": "graphql graphqls",
    "haskell": "hs lhs hsc",
    "html": "html htm ejs",
    "java": "java jsp jspx properties",
    "js javascript": "js jsx cjs mjs vue",
    "json": "json sarif",
    "julia": "jl",
    "jupyter": "ipynb",
    "kotlin": "kt kts",
    "lua": "lua",
    "md markdown": "md markdown mdown mdx mkd",
    "nix": "nix",
    "objc": "h m",
    "ocaml": "ml mli mll mly",
    "perl": "pl pm perl t",
    "php": "php phtml",
    "protobuf": "proto",
    "py python": "py pyi",
    "r": "R r Rmd Rnw",
    "rst": "rst",
    "ruby": "rb rbw gemspec rake",
    "rust": "rs",
    "sass": "sass scss",
    "scala": "scala sbt",
    "sh": "sh bash zsh ksh csh",
    "sql": "sql psql",
    "svelte": "svelte",
    "swift": "swift",
    "tex": "tex ltx cls sty bib",
    "tf": "tf tfvars",
    "toml": "toml",
    "ts typescript": "ts tsx cts mts",
    "txt": "txt",
    "vue": "vue",
    "xml": "xml xsd xsl xslt dtd",
    "yaml": "yaml yml",
    "zig": "zig",
}
_GLOBS = {
    **{name: f"*.{{{ends.replace(' ', ',')}}}" for names, ends in _SUFFIXES.items() for name in names.split()},
    "cmake": "{*.cmake,CMakeLists.txt}",
    "docker": "*Dockerfile*",
    "make": "{Makefile,makefile,GNUmakefile,Makefile.*,*.mk,*.mak}",
}


def glob_of(kind: str) -> str:
    if kind not in _GLOBS:
        raise ToolError(f'There is no file type "{kind}". Use glob, or one of: {", ".join(sorted(_GLOBS))}.')
    return _GLOBS[kind]
