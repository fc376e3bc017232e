"""What an expression is worth: code generation, ball arithmetic and the allowance."""
