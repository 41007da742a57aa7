// Starts `hlslc lsp` for HLSL documents, and adds a command to choose their permutation.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

interface Permutation {
  description: string;
  isSelected: boolean;
}

let client: LanguageClient | undefined;

async function choosePermutation(): Promise<void> {
  const document = window.activeTextEditor?.document;
  if (!client || !document) {
    return;
  }
  const uri = client.code2ProtocolConverter.asUri(document.uri);
  const permutations = await commands.executeCommand<Permutation[]>("hlslc.listPermutations", uri);
  const items = permutations.map((permutation, index) => ({
    label: permutation.description,
    description: permutation.isSelected ? "selected" : "",
    index,
  }));
  const item = await window.showQuickPick(items, { title: "Permutation" });
  if (item) {
    await commands.executeCommand("hlslc.selectPermutation", uri, item.index);
  }
}

export async function activate(context: ExtensionContext): Promise<void> {
  const settings = workspace.getConfiguration("hlslc");
  client = new LanguageClient(
    "hlslc",
    { command: settings.get("path", "hlslc"), args: ["lsp"] },
    {
      documentSelector: [
        { language: "hlsl", scheme: "file" },
        { language: "hlsl", scheme: "untitled" },
      ],
      initializationOptions: { jobLists: settings.get("jobLists"), defaultFlags: settings.get("defaultFlags") },
      synchronize: { configurationSection: "hlslc" },
    },
  );
  context.subscriptions.push(commands.registerCommand("hlslc.choosePermutation", choosePermutation));
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
