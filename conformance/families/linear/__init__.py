"""The linear models need only case builders."""
