# One function. Each has a state of its own, so deploying one cannot touch another.

locals {
  id = "${var.name}-${var.function}"
  # One secret holds all of the function's keys, so that a cold start makes one call.
  secret_fingerprint = parseint(substr(sha256(jsonencode(var.secret_fingerprints)), 0, 7), 16)
}

resource "aws_secretsmanager_secret" "keys" {
  name = local.id
  # A deploy can write it again, and a recovery window would block its name.
  recovery_window_in_days = 0
}

resource "aws_secretsmanager_secret_version" "keys" {
  secret_id                = aws_secretsmanager_secret.keys.id
  secret_string_wo         = jsonencode(var.secrets)
  secret_string_wo_version = local.secret_fingerprint

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_cloudwatch_log_group" "function" {
  name              = "/aws/lambda/${local.id}"
  retention_in_days = var.log_retention_days
}

resource "aws_iam_role" "function" {
  name = local.id
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy" "function" {
  name = "own-secret-and-log"
  role = aws_iam_role.function.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = "secretsmanager:GetSecretValue"
        Resource = aws_secretsmanager_secret.keys.arn
      },
      {
        Effect   = "Allow"
        Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
        Resource = "${aws_cloudwatch_log_group.function.arn}:*"
      },
    ]
  })
}

resource "aws_lambda_function" "function" {
  function_name    = local.id
  role             = aws_iam_role.function.arn
  runtime          = "python${var.python_version}"
  architectures    = ["x86_64"]
  handler          = "main.handle"
  filename         = var.bundle
  source_code_hash = var.bundle_sha256
  timeout          = var.timeout_seconds
  memory_size      = var.memory_mb

  reserved_concurrent_executions = coalesce(var.max_requests, -1)

  environment {
    variables = merge(var.environment, {
      SECRET_ARN = aws_secretsmanager_secret.keys.arn
      # A change replaces the warm instances, so a new key counts as soon as the deploy ends.
      SECRET_VERSION = aws_secretsmanager_secret_version.keys.version_id
    })
  }

  depends_on = [aws_iam_role_policy.function]
}

# Neither pg_net nor a browser can sign for IAM. The function checks its callers itself.
resource "aws_lambda_function_url" "function" {
  function_name      = aws_lambda_function.function.function_name
  authorization_type = "NONE"
  invoke_mode        = "BUFFERED"
}

resource "aws_lambda_permission" "url" {
  statement_id           = "PublicUrl"
  function_name          = aws_lambda_function_url.function.function_name
  action                 = "lambda:InvokeFunctionUrl"
  principal              = "*"
  function_url_auth_type = "NONE"
}

resource "aws_lambda_permission" "invoke" {
  statement_id             = "InvokeThroughUrlOnly"
  function_name            = aws_lambda_permission.url.function_name
  action                   = "lambda:InvokeFunction"
  principal                = "*"
  invoked_via_function_url = true
}
