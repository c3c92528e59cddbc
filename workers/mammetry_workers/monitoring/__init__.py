"""Each unit's history: its series, their baselines and limits, every film's verdict, and what people did."""
