from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson
from crossfoot.cli.output import for_people, write_line
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import inspect_layout
from crossfoot.service.storage import installation
from crossfoot.text import jsontext


@connected
def adopt(cluster: Cluster, as_json: AsJson = False) -> None:
    """Record that the books now use these topics: after a rename, or a copy that kept every offset."""
    cluster.refuse_running_service()
    catalog = Catalog(cluster)
    inspect_layout(cluster, catalog)
    adopted = installation.adopt(cluster, catalog)
    if for_people(as_json):
        print(f"Adopted {', '.join(adopted)}." if adopted else "These are the topics on record.")
    else:
        write_line(jsontext.render({"adopted": adopted}))
