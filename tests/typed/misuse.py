"""A type checker must report each line that ends in `# expected error`, and no other."""

import pagr
import pagr_async


def misuse_sync_client(client: pagr.PagrApiClient, rows: list[dict[str, int]]) -> None:
    client.render("id", {}, include_documents=True)  # expected error
    client.render("id", [{}])  # expected error
    client.render("id", object())  # expected error
    client.render_batch("id", [1, 2])  # expected error
    client.render_pdf("id", {}, include_document=True)  # expected error
    client.render("id", {}).document.save("out/")  # expected error
    client.render_pdf("id", {}).document.save("out/")  # expected error
    client.get_documents(sort_by="nmae")  # expected error
    client.get_documents(filters=[{"field": "nmae", "value": "x"}])  # expected error
    client.get_templates(filters=[{"field": "name", "op": "like", "value": "x"}])  # expected error
    client.render_many("id", rows, key=lambda row: row.number, journal="j.db")  # expected error
    client.with_options(api_key=None)  # expected error
    client.with_options(max_retries=0)  # expected error
    unstored = client.render("id", {}, persist=False).raise_if_failed()
    client.save_document(unstored.document.id, "out/")  # expected error
    for item in client.render_batch("id", rows, persist=False).succeeded:
        client.save_document(item.document.id, "out/")  # expected error
    print(pagr.RenderReslt)  # expected error


async def misuse_async_client(
    client: pagr_async.PagrApiClient, sync_client: pagr.PagrApiClient
) -> None:
    client.render("id", {})  # expected error
    print(client.render("id", {}).ok)  # expected error
    await sync_client.render("id", {})  # expected error
    list(client.iter_documents())  # expected error
