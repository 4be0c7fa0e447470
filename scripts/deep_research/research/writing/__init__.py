"""How final_report.md is put together from what the model wrote and what the record holds."""
