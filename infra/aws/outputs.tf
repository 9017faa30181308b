output "url" {
  description = "Where the function answers."
  value       = trimsuffix(aws_lambda_function_url.function.function_url, "/")
}

output "target" {
  description = "What this state was applied for. `groundwell deploy` refuses to change it."
  value       = "${var.environment["GROUNDWELL_SUPABASE_URL"]} in ${var.region}"
}
