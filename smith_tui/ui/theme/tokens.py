"""The names that a theme gives values to: its palette, and the roles that widgets draw with."""

COLORS = (
    *("background", "surface", "panel", "border", "selection", "cursor_line", "match"),
    *("text", "muted", "faint", "accent", "success", "warning", "error"),
    *("added", "added_line", "added_word", "removed", "removed_line", "removed_word"),
    *("keyword", "string", "number", "function", "type", "comment"),
)

ROLES = {
    # Grounds: a text colour and a background.
    "background": "text on background",
    "surface": "text on surface",  # code blocks, menus
    "panel": "text on panel",  # headers, chips
    "user": "text on panel",  # the user's message
    # Text, with no background.
    "text": "text",
    "muted": "muted",  # secondary, and still meant to be read
    "faint": "faint",  # line numbers, placeholders, hints
    "accent": "accent",
    "success": "success",
    "warning": "warning",
    "error": "error",
    "border": "border",
    "key": "bold accent",  # a key's name in a hint
    "strong": "bold",
    "emphasis": "italic",
    "struck": "strike",
    "heading": "bold accent",
    "link": "underline accent",
    "code": "type",  # inline code
    "thinking": "italic muted",
    # Marks, laid over other styles.
    "selection": "text on selection",
    "cursor": "reverse",
    "cursor_line": "on cursor_line",
    "match": "text on match",
    "current_match": "bold background on warning",
    # Diffs. Lines and words set only a background, so that syntax colours show through.
    "gutter": "faint",
    "added": "added",  # the sign, and counts such as +3
    "added_line": "on added_line",
    "added_word": "text on added_word",
    "added_gutter": "added on added_line",
    "removed": "removed",
    "removed_line": "on removed_line",
    "removed_word": "text on removed_word",
    "removed_gutter": "removed on removed_line",
    # Syntax.
    "keyword": "keyword",
    "string": "string",
    "number": "number",
    "function": "function",
    "type": "type",
    "comment": "italic comment",
    "operator": "text",
}

WITHOUT_COLOR = {
    "user": "bold",
    "muted": "none",
    "faint": "dim",
    "border": "dim",
    "gutter": "dim",
    "warning": "bold",
    "error": "bold",
    "selection": "reverse",
    "cursor_line": "underline",
    "match": "bold underline",
    "current_match": "bold reverse",
    "added_line": "bold",
    "added_word": "reverse",
    "added_gutter": "bold",
    "removed_word": "reverse",
}

TOKENS = {
    "Comment": "comment",
    "Comment.Preproc": "keyword",
    "Comment.PreprocFile": "string",
    "Generic.Deleted": "removed",
    "Generic.Emph": "emphasis",
    "Generic.Error": "error",
    "Generic.Heading": "heading",
    "Generic.Inserted": "added",
    "Generic.Output": "muted",
    "Generic.Prompt": "accent",
    "Generic.Strong": "strong",
    "Generic.Subheading": "accent",
    "Keyword": "keyword",
    "Keyword.Constant": "number",
    "Keyword.Type": "type",
    "Literal.Number": "number",
    "Literal.String": "string",
    "Literal.String.Escape": "number",
    "Literal.String.Interpol": "number",
    "Name.Attribute": "function",
    "Name.Builtin": "type",
    "Name.Class": "type",
    "Name.Constant": "number",
    "Name.Decorator": "function",
    "Name.Exception": "type",
    "Name.Function": "function",
    "Name.Tag": "function",
    "Operator": "operator",
    "Operator.Word": "keyword",
}
"""The role of each Pygments token type. A type that is not listed takes its parent's."""
