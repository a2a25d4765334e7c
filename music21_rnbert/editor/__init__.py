"""The editor: a local server and its page. See docs/guide/editor.md."""
