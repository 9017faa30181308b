"""Groundwell: the context engine for apps on Supabase."""
