# R's packages as a target, with a file for each. An entry's label names the package that computes
# it. They turn off what the catalogue lacks through the packages' own settings, and repair no
# result. `run` starts this file in its own folder.
source("../../templates/r/mlcanon.R")

Sys.setenv(LANGUAGE = "en") # stats.R knows one refusal by its message

packages <- c("stats", "MASS", "rpart", "e1071", "mclust")
for (package in packages) {
  suppressPackageStartupMessages(library(package, character.only = TRUE))
  source(paste0(package, ".R"), local = new.env())
}

versions <- vapply(packages[-1], function(name) packageDescription(name)$Version, "")
serve("R", paste0(getRversion(), " (", paste(names(versions), versions, collapse = ", "), ")"))
