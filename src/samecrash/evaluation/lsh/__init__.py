"""The DeepLSH paper's four research questions, on any corpus."""
