"""Review packets, evaluation and audits of outside reports."""
