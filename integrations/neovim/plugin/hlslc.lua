-- Starts `hlslc lsp` for HLSL files. Requires Neovim 0.11 or later.

vim.filetype.add({ extension = { hlsl = "hlsl", hlsli = "hlsl", fxh = "hlsl", usf = "hlsl", ush = "hlsl" } })
vim.lsp.enable("hlslc")

---@class hlslc.Permutation
---@field description string
---@field isSelected boolean

---@param permutation hlslc.Permutation
---@return string
local function format_permutation(permutation)
  return permutation.description .. (permutation.isSelected and " (selected)" or "")
end

local function choose_permutation()
  local client = vim.lsp.get_clients({ name = "hlslc", bufnr = 0 })[1]
  if not client then
    return vim.notify("hlslc is not attached to this buffer", vim.log.levels.ERROR)
  end
  local uri = vim.uri_from_bufnr(0)
  local list_command = { title = "List permutations", command = "hlslc.listPermutations", arguments = { uri } }
  client:exec_cmd(list_command, nil, function(error, permutations)
    if error then
      return vim.notify(error.message, vim.log.levels.ERROR)
    end
    vim.ui.select(permutations, { prompt = "Permutation", format_item = format_permutation }, function(_, number)
      if number then
        client:exec_cmd({
          title = "Select permutation",
          command = "hlslc.selectPermutation",
          arguments = { uri, number - 1 },
        })
      end
    end)
  end)
end

vim.api.nvim_create_user_command(
  "HlslcChoosePermutation",
  choose_permutation,
  { desc = "Choose the flags for this shader" }
)
