rules:
  unpinned-uses:
    config:
      policies:
        "actions/*": ref-pin
        "OWNER/mcpcheck": ref-pin
        "pypa/gh-action-pypi-publish": ref-pin
        "rust-lang/crates-io-auth-action": ref-pin
