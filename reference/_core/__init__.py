"""What is not arithmetic: compiling, threads, validation, reports and pickles."""
