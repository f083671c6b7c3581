// Keeps unsent jobs, files and all, in IndexedDB, so that they outlast the tab.

const STORE = "letters";

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} work
 * @returns {Promise<T>}
 */
function transact(mode, work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("skep", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id" });
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction(STORE, mode, { durability: "strict" });
        const request = work(transaction.objectStore(STORE));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      }
      opening.result.close();
    };
  });
}

/**
 * @param {Letter} letter
 * @returns {Promise<boolean>} False if the browser has no room, or allows no storage.
 */
export function keep(letter) {
  return transact("readwrite", (store) => store.put(letter)).then(
    () => true,
    () => false,
  );
}

/** @param {string} id */
export async function forget(id) {
  await transact("readwrite", (store) => store.delete(id)).catch(() => {});
}

/** @returns {Promise<Letter[] | undefined>} Nothing if the storage cannot be read. */
export function kept() {
  return transact("readonly", (store) => store.getAll()).catch(() => undefined);
}
