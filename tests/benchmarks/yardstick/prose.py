"""The answers that the scripted model gives."""

import itertools

SECTION = """\
## Step {n}: tidy the parser

The **tokenizer** in `parser_{n}.py` reads the whole input before it yields anything, so a large file
stalls the caller. Reading it *line by line* keeps memory flat and lets errors carry a position.

- Split `read_all` into `read_line` and `peek`
- Keep the old name as an alias until step {n} ships
  - and mention it in the changelog

1. Run the tests
2. Compare the timings

```python
def tokens_{n}(lines: list[str]) -> Iterator[Token]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():  # blank lines carry no tokens
            continue
        yield Token(kind="line", text=line, position=number * {n})
```

"""
TABLE = """\
| Input | Before | After |
|---|---:|---:|
| small {n} | 12 ms | 11 ms |
| medium | 340 ms | 95 ms |
| large | 9.1 s | 0.8 s |

"""


def markdown(size: int, marker: str, first: int = 0) -> str:
    """About `size` bytes of prose, lists, code and tables, ending in a paragraph that holds `marker`."""
    text = ""
    for n in itertools.count(first):
        if len(text) >= size - len(SECTION) // 2:
            break
        text += (SECTION + (TABLE if n % 3 == 0 else "")).format(n=n)
    return f"{text}That is all. {marker}"
