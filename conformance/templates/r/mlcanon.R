# Speaks mlcanon's line protocol for an adapter in R. There is nothing to edit here.
#
# implement(id, run, ...) offers the function `run` for the formula or problem `id`. It gets the
# inputs that it names, as doubles, vectors, matrices, arrays and strings. In its answer a matrix
# keeps its shape, so index with drop = FALSE; a factor stands for the numbers in its levels; and
# an output that is NULL is left out. Each of the options may be left out:
#   conventions  the conventions that the package follows on purpose, such as "nats"
#   label        tells several implementations of one id apart
#   dtype        "float32" if the package computes in it
#   tolerance    a problem's allowed relative error, at most 0.01
#   large        FALSE for small cases alone
#
# unsupported("why") declines a case that the package does not claim to handle.
#
# serve(name, version) answers requests until the input ends.

if (!requireNamespace("jsonlite", quietly = TRUE)) {
  stop("this adapter needs jsonlite: run install.packages(\"jsonlite\")", call. = FALSE)
}

# Only the three functions are visible, so an adapter's own names cannot replace the rest.
invisible(list2env(envir = environment(), local({
  offers <- list()

  implement <- function(id, run, conventions = NULL, label = "default", dtype = "float64",
                        tolerance = NULL, large = TRUE) {
    stopifnot(is.function(run))
    inputs <- names(formals(args(run)))
    entry <- list(
      id = id, label = label, inputs = as.list(setdiff(inputs, "...")),
      conventions = as.list(conventions), dtype = dtype, tolerance = tolerance, large = large
    )
    offers[[length(offers) + 1]] <<- list(entry = entry, run = run, inputs = inputs)
    invisible(run)
  }

  unsupported <- function(why) stop(errorCondition(why, class = "mlcanon_unsupported"))

  # jsonlite would make whole numbers 32-bit integers, which overflow. Beside a missing value,
  # which is spelt "NaN", unlist() would make them text of 15 digits.
  read_array <- function(nested) {
    values <- unlist(nested)
    values <- as.double(if (is.character(values)) rapply(nested, as.double) else values)
    shape <- integer()
    while (is.list(nested)) {
      shape <- c(shape, length(nested))
      nested <- if (length(nested)) nested[[1]]
    }
    if (length(shape) < 2) values else aperm(array(values, rev(shape)))
  }

  read_input <- function(value, type) {
    if (is.null(type)) return(value)
    if (endsWith(type, "[]")) lapply(value, read_array) else read_array(value)
  }

  enclose <- function(parts, open = "[", close = "]") {
    paste0(open, paste(parts, collapse = ","), close)
  }

  write_text <- function(text) {
    as.character(jsonlite::toJSON(paste(text, collapse = " "), auto_unbox = TRUE))
  }

  # jsonlite would round the numbers. `parts` are in R's order, where the first index runs fastest.
  write_array <- function(parts, shape) {
    if (length(shape) < 2) return(enclose(parts))
    rows <- matrix(parts, shape[1])
    if (length(shape) == 2 && all(shape > 0)) {
      return(enclose(sprintf("[%s]", do.call(paste, c(asplit(rows, 2), sep = ",")))))
    }
    enclose(vapply(seq_len(shape[1]), function(i) write_array(rows[i, ], shape[-1]), ""))
  }

  write_value <- function(value) {
    if (is.data.frame(value) || isS4(value)) value <- as.matrix(value)
    if (is.list(value)) {
      if (is.null(names(value))) return(enclose(vapply(value, write_value, "")))
      value <- Filter(Negate(is.null), value)
      keys <- vapply(names(value), write_text, "")
      return(enclose(sprintf("%s:%s", keys, vapply(value, write_value, "")), "{", "}"))
    }
    if (is.character(value)) return(write_text(value))
    if (is.factor(value)) value <- as.double(levels(value))[value]
    if (!is.numeric(value) && !is.logical(value)) {
      stop("it holds a value of type ", typeof(value), ", which is no real number or array")
    }
    parts <- sprintf("%.17g", as.double(value))
    parts[is.na(value)] <- '"NaN"'
    parts[value %in% Inf] <- '"Infinity"'
    parts[value %in% -Inf] <- '"-Infinity"'
    if (length(parts) == 1 && is.null(dim(value))) parts else write_array(parts, dim(value))
  }

  # An error that nothing catches would end the process.
  reply <- function(request) {
    says <- function(key, json) sprintf('{"request":%.0f,"%s":%s}', request$request, key, json)
    refusal <- function(key) function(condition) says(key, write_text(conditionMessage(condition)))
    asked <- function(offer) offer$entry$id == request$id && offer$entry$label == request$label
    offer <- Find(asked, offers)
    taken <- names(request$inputs)
    if (!"..." %in% offer$inputs) taken <- intersect(taken, offer$inputs)
    inputs <- Map(read_input, request$inputs[taken], request$types[taken])
    tryCatch(
      {
        answer <- do.call(offer$run, inputs)
        tryCatch(says("answer", write_value(answer)), error = refusal("malformed"))
      },
      mlcanon_unsupported = refusal("unsupported"),
      error = refusal("error")
    )
  }

  # The first newline ends any line that the package has left open.
  send <- function(line) {
    force(line)
    writeLines(c("", enc2utf8(line)), useBytes = TRUE)
    flush(stdout())
  }

  serve <- function(name, version = NULL) {
    entries <- lapply(offers, `[[`, "entry")
    if (!is.null(version)) version <- as.character(version)
    about <- write_value(list(protocol = 1, name = name, version = version, implements = entries))
    # write_value has no true or false, since an answer's logical values stand for numbers.
    send(gsub('"large":0', '"large":false', gsub('"large":1', '"large":true', about)))
    input <- file("stdin", "r")
    on.exit(close(input))
    while (length(line <- readLines(input, 1, encoding = "UTF-8"))) {
      if (grepl("{", line, fixed = TRUE, useBytes = TRUE)) send(reply(jsonlite::parse_json(line)))
    }
  }

  list(implement = implement, unsupported = unsupported, serve = serve)
})))
