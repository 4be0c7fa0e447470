"""What leaves the bundle: exports, bibliographies, the chat summary and Feishu."""
