---@type vim.lsp.Config
return {
  cmd = { "hlslc", "lsp" },
  filetypes = { "hlsl" },
  root_markers = { ".git", "jobs.txt" },
}
