-- Edits the project of `neovim.rs` through Neovim's own LSP commands. A failed assertion exits with status 1.

local TIMEOUT_MILLISECONDS = 60000

---@param description string
---@param condition fun(): boolean
local function wait_until(description, condition)
  assert(vim.wait(TIMEOUT_MILLISECONDS, condition), "timeout while waiting for " .. description)
end

---@param text string
local function move_cursor_to(text)
  vim.cmd.buffer("lit.hlsl")
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(text) > 0, "the shader does not contain " .. text)
end

--- Shows the hover window at the cursor, and returns its text.
---@return string
local function read_hover()
  vim.lsp.buf.hover()
  wait_until("the hover window", function()
    return #vim.api.nvim_list_wins() == 2
  end)
  local window = vim.api.nvim_list_wins()[2]
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, "\n")
end

vim.cmd.edit("lit.hlsl")
wait_until("the error about the missing semicolon", function()
  return #vim.diagnostic.get(0) == 1
end)
move_cursor_to("count$")
assert(vim.diagnostic.get(0)[1].col == vim.api.nvim_win_get_cursor(0)[2], "the error is not at 'count'")
vim.lsp.buf.code_action({ apply = true })
wait_until("the quick fix", function()
  return #vim.diagnostic.get(0) == 0
end)

move_cursor_to("count;")
assert(read_hover():find("count = 1"), "the first permutation is not selected")
local has_chosen = false
---@diagnostic disable-next-line: duplicate-set-field
vim.ui.select = function(items, _, on_choice)
  on_choice(items[2], 2)
  has_chosen = true
end
vim.cmd.HlslcChoosePermutation()
wait_until("the list of permutations", function()
  return has_chosen
end)
assert(read_hover():find("count = 4"), "the second permutation is not selected")

move_cursor_to("color")
wait_until("a semantic token for 'color'", function()
  local tokens = vim.lsp.semantic_tokens.get_at_pos() or {}
  return #tokens == 1 and tokens[1].type == "property"
end)
local client = vim.lsp.get_clients({ name = "hlslc" })[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local items = assert(client:request_sync("textDocument/completion", position, TIMEOUT_MILLISECONDS)).result
assert(#items == 2 and items[2].label == "range", "unexpected completions: " .. vim.inspect(items))

vim.lsp.buf.definition()
wait_until("the jump to the header", function()
  return vim.fn.expand("%:t") == "light.hlsli" and vim.fn.expand("<cword>") == "color"
end)

move_cursor_to("color")
vim.lsp.buf.rename("tint")
wait_until("the rename", function()
  return vim.fn.expand("<cword>") == "tint"
end)
vim.cmd.wall()
